import { station } from "../state/station";
import { Dialog } from "../ui/Dialog";

const SECTIONS: Record<string, [keys: string[], effect: string][]> = {
  Teach: [
    [["Click"], "This is the target"],
    [["Drag"], "Draw a box around it"],
    [["Right click"], "Not this: a false alarm"],
    [["T", "N"], "Make a click mean target, or not this"],
    [["G", "R"], "In view, or not in view, anywhere"],
    [["Z"], "Undo the last click"],
    [["Y", "X"], "Answer the aircraft's question: yes, or no"],
    [["Esc"], "Abandon a press or a box"],
    [["1", "…", "8"], "Choose a target"],
  ],
  Look: [
    [["Space"], "Freeze or go live; play or pause"],
    [["Wheel", "+", "-"], "Zoom"],
    [["0"], "Show the whole frame"],
    [["Shift-drag", "Arrows"], "Move the picture"],
    [["H"], "Heat map"],
    [["P"], "Positives only"],
    [[",", "."], "Previous or next recorded frame"],
    [["A", "S"], "Next aircraft; sunlight theme"],
  ],
  "By touch": [
    [["Tap"], "The same as a click"],
    [["Pinch"], "Zoom"],
    [["Drag"], "Move the picture; with Box, draw one"],
  ],
};

export function HelpDialog() {
  return (
    <Dialog title="Help" class="medium">
      <div class="help scroll">
        {Object.entries(SECTIONS).map(([title, rows]) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>
              {rows.map(([keys, effect]) => (
                <div key={effect}>
                  <dt>{keys.map((key) => (key === "…" ? key : <kbd key={key}>{key}</kbd>))}</dt>
                  <dd>{effect}</dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
        <section>
          <h3>When to stop clicking</h3>
          <p>
            The aircraft goes on learning while it follows a target. Once the target shows <b>Ready</b>, more clicks add
            little. Correct any false alarms with <b>Not this</b>.
          </p>
        </section>
      </div>
      <small>ClickBAIT {station.value?.version}</small>
    </Dialog>
  );
}

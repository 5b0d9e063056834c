import { chooseTarget, chosenTarget, targetsOf } from "../state/teaching";
import { useShortcuts } from "../ui/shortcuts";

/** The keys 1 to 8 choose a target. */
export function useTargetKeys(vehicleId: string) {
  const keys = targetsOf(vehicleId).map((target, index) => [index + 1, () => chooseTarget(vehicleId, target)]);
  useShortcuts(Object.fromEntries(keys));
}

/** Says which target a click teaches, where the full list has no room. */
export function TargetPicker({ vehicleId }: { vehicleId: string }) {
  useTargetKeys(vehicleId);
  const chosen = chosenTarget(vehicleId);
  const choices = [...targetsOf(vehicleId), ...(chosen.id === null ? [chosen] : [])];
  function choose({ currentTarget }: { currentTarget: HTMLSelectElement }) {
    chooseTarget(vehicleId, choices[currentTarget.selectedIndex] ?? null);
    currentTarget.blur(); // give the keys back to the picture
  }
  return (
    <label class="inline">
      Teaching
      <select value={chosen.name} onChange={choose}>
        {choices.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

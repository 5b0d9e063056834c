import type { ComponentChildren } from "preact";
import type { Review } from "../api/types";
import { entriesOf, justHandledIds, order, underWay } from "../state/orders";
import { vehicleById } from "../state/station";
import { Button } from "../ui/Button";
import { useShortcuts } from "../ui/shortcuts";
import { count } from "../ui/words";
import { Card } from "./Card";

/** What the aircraft would like looked at. It lies beside the lists, so the video neither moves nor is covered. */
export function ReviewPanel({ vehicleId }: { vehicleId: string }) {
  const status = vehicleById(vehicleId)?.status;
  const dealtWith = entriesOf(vehicleId)
    .filter((entry) => underWay(entry) || justHandledIds.value.includes(entry.id))
    .map((entry) => entry.tag_id ?? entry.question_id);
  const setAside = status?.review?.set_aside.filter(({ tag_id }) => !dealtWith.includes(tag_id)) ?? [];
  const questions = status?.review?.questions.filter(({ id }) => !dealtWith.includes(id)) ?? [];
  const [question] = questions;
  if (!question && setAside.length === 0) return null;
  const nameOf = (targetId: string) => <bdi>{status?.targets.find(({ id }) => id === targetId)?.name}</bdi>;
  return (
    <section class="panel review" aria-label="Check">
      <header>
        <h2>Check</h2>
        <small>{count(questions.length + setAside.length, "picture")}</small>
      </header>
      <ul class="scroll">
        {setAside.toReversed().map(({ tag_id, target_id, jpeg }) => (
          <Card key={tag_id} jpeg={jpeg} kind="set-aside" text={<>Set aside: this is unlike {nameOf(target_id)}</>}>
            <Button hint="Learn it anyway" onClick={() => order(vehicleId, { type: "insist", tag_id })}>
              Keep
            </Button>
            <Button hint="It was a misclick" onClick={() => order(vehicleId, { type: "undo", tag_id })}>
              Remove
            </Button>
          </Card>
        ))}
        {question && (
          <Question {...{ vehicleId, question }} name={nameOf(question.target_id)} onTop={setAside.length === 0} />
        )}
      </ul>
    </section>
  );
}

interface Props {
  vehicleId: string;
  question: Review["questions"][number];
  name: ComponentChildren;
  onTop: boolean;
}

/** The keys work only while it is the first card, so that they never answer about a picture that is out of sight. */
function Question({ vehicleId, question, name, onTop }: Props) {
  const answer = (is_target: boolean | null) => () =>
    order(vehicleId, { type: "answer", question_id: question.id, is_target });
  useShortcuts(onTop ? { y: answer(true), x: answer(false) } : {});
  return (
    <Card jpeg={question.jpeg} kind="question" text={<>Is this {name}?</>}>
      <Button hint="This is the target" shortcut="Y" onClick={answer(true)}>
        Yes {onTop && <kbd>Y</kbd>}
      </Button>
      <Button hint="This is not the target" shortcut="X" onClick={answer(false)}>
        No {onTop && <kbd>X</kbd>}
      </Button>
      <Button class="quiet" hint="Cannot tell" onClick={answer(null)}>
        Skip
      </Button>
    </Card>
  );
}

import { entriesOf, order, underWay } from "../state/orders";
import { vehicleById } from "../state/station";
import { Button } from "../ui/Button";
import { Card } from "./Card";

/** What the aircraft would like looked at. It lies beside the lists, so the video neither moves nor is covered. */
export function ReviewPanel({ vehicleId }: { vehicleId: string }) {
  const status = vehicleById(vehicleId)?.status;
  const dealtWith = entriesOf(vehicleId).filter(underWay);
  const setAside = status?.review?.set_aside.filter((each) => !dealtWith.some(({ tag_id }) => tag_id === each.tag_id));
  if (!setAside?.length) return null;
  const nameOf = (targetId: string) => <bdi>{status?.targets.find(({ id }) => id === targetId)?.name}</bdi>;
  return (
    <section class="panel review" aria-label="Check">
      <header>
        <h2>Check</h2>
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
      </ul>
    </section>
  );
}

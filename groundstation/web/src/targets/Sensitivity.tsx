import { useSignal } from "@preact/signals";
import { order } from "../state/orders";
import { vehicleById } from "../state/station";
import { comingOrders } from "../state/teaching";
import { percent } from "../ui/words";

export function Sensitivity({ vehicleId }: { vehicleId: string }) {
  const dragged = useSignal<number | null>(null);
  const asked = comingOrders(vehicleId).findLast(({ type }) => type === "sensitivity")?.sensitivity;
  const value = dragged.value ?? asked ?? vehicleById(vehicleId)?.status?.sensitivity ?? 0.5;
  return (
    <label class="sensitivity">
      <b>Sensitivity</b>
      <span>Fewer alarms</span>
      <input
        type="range"
        min={0}
        max={1}
        step={0.05}
        value={value}
        onInput={({ currentTarget }) => {
          dragged.value = currentTarget.valueAsNumber;
        }}
        onChange={({ currentTarget }) => {
          order(vehicleId, { type: "sensitivity", sensitivity: currentTarget.valueAsNumber });
          dragged.value = null;
        }}
      />
      <span>Miss less</span>
      <b class="number">{percent(value)}</b>
    </label>
  );
}

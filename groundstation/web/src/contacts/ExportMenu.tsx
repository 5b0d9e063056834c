import { Download } from "lucide-preact";
import { download, get, path, withQuery } from "../api/http";
import { complain } from "../state/notices";
import { useLoaded } from "../ui/hooks";
import { Menu } from "../ui/Menu";
import { verdictFilter } from "./selection";

interface Format {
  format: string;
  label: string;
  suffix: string;
}

/** Exports the contacts that the list is showing. */
export function ExportMenu({ flightId }: { flightId: string | null }) {
  const { data: formats } = useLoaded(() => get<Format[]>(path`/exports`), []);
  const items = (formats.value ?? []).map(({ format, label, suffix }) => ({
    label,
    run() {
      const url = withQuery(path`/exports/${format}`, { flight_id: flightId, verdict: verdictFilter.value });
      download(url, `contacts${suffix}`).catch(complain("Not exported"));
    },
  }));
  return <Menu icon={Download} label="Export" text="Export" items={items} />;
}

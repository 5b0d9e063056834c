import { ApiError, remove, withQuery } from "../api/http";
import { complain } from "../state/notices";
import { openDialog } from "./Dialog";
import { DeleteDialog } from "./questions";

const CONFLICT = 409;

/** Asks once, and again with the station's reason if it wants the deletion forced. */
export function askToDelete(url: string, name: string, warning: string, onDeleted: () => void, force = false) {
  async function onDelete() {
    try {
      await remove(withQuery(url, { force }));
    } catch (error) {
      if (force || !(error instanceof ApiError) || error.status !== CONFLICT) return complain("Not deleted")(error);
      return askToDelete(url, name, `Not deleted yet: ${error.message}. Delete it anyway?`, onDeleted, true);
    }
    onDeleted();
  }
  openDialog(<DeleteDialog name={name} warning={warning} onDelete={onDelete} />);
}

import { token } from "../api/token";
import { FlightsView } from "../history/FlightsView";
import { LiveView } from "../live/LiveView";
import { view } from "../state/route";
import { Dialogs } from "../ui/Dialog";
import { Login } from "./Login";
import { Problems } from "./Problems";
import { TopBar } from "./TopBar";

export function App() {
  if (token.value === null) return <Login />;
  return (
    <>
      <TopBar />
      <Problems />
      {view.value === "live" ? <LiveView /> : <FlightsView />}
      <Dialogs />
    </>
  );
}

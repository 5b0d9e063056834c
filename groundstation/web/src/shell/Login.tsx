import { logIn, tokenRefused } from "../api/token";
import { Button } from "../ui/Button";
import { Brand } from "./Brand";

function submit(event: Event & { currentTarget: HTMLFormElement }) {
  event.preventDefault();
  logIn(String(new FormData(event.currentTarget).get("token")));
}

export function Login() {
  return (
    <main class="login">
      <form class="panel" onSubmit={submit}>
        <Brand />
        <p class="muted">
          Open the link that the station printed when it started, or paste the link or its token here.
        </p>
        <label>
          Token
          <input name="token" type="password" autocomplete="current-password" required pattern=".*\S.*" autofocus />
        </label>
        {tokenRefused.value && (
          <p class="bad" role="alert">
            The station refused that token.
          </p>
        )}
        <Button type="submit" class="primary">
          Log in
        </Button>
      </form>
    </main>
  );
}

import { render } from "preact";

render(<h1>ClickBAIT</h1>, document.body);

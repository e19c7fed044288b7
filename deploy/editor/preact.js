// What the workbench takes from Preact. Keep vendor/preact.d.ts in step with this list.

export { h, render } from "preact";

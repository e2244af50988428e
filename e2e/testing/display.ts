import { succeed } from "./running";

/** An X server of the test's own, on a free display, with real input from xdotool. */
export async function startDisplay(pool) {
  const server = pool.spawn(["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "320x240x8"]);
  const env = { DISPLAY: `:${(await server.says(/^(\d+)\n/))[1]}` };
  let moves = 0;
  return {
    server,
    env,
    moveMouse: () => succeed(["xdotool", "mousemove", String(20 + (++moves % 100)), "100"], { env }),
  };
}

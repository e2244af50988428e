import { rmSync } from "node:fs";
import { initSeaweedFs, SEAWEEDFS_READY } from "../../scripts/seaweedfs";
import { scratchFolder } from "./folders";
import { Running } from "./running";

/** An S3 server of the test's own, on loopback. */
export async function startSeaweedFs() {
  const folder = scratchFolder();
  const { command, createBucket, environmentOf, tidyUp } = await initSeaweedFs(folder);
  const server = new Running(command, { cwd: folder });
  await server.says(SEAWEEDFS_READY);
  await createBucket();
  return {
    environmentOf,
    async stop() {
      await server.kill("SIGKILL");
      tidyUp();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

import { mkdirSync, rmSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { findProgram } from "../../scripts/programs.mjs";
import { scratchFolder, textIn, writeFiles } from "./folders";
import { Running, succeed } from "./running";
import { freePorts } from "./slurm";

/** An sshd on loopback that lets this account in with one key. Like many a login node, it has a lot to say first. */
export async function startSshd() {
  const folder = scratchFolder();
  for (const name of ["host", "user"])
    await succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", join(folder, name)]);
  const [port] = await freePorts(1);
  writeFiles(folder, {
    "home/": "",
    banner: "Authorised users only.\n",
    sshd_config: `ListenAddress 127.0.0.1:${port}
HostKey ${folder}/host
AuthorizedKeysFile ${folder}/user.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
Banner ${folder}/banner
SetEnv HOME=${folder}/home
ForceCommand printf 'Your quota is nearly used up.'; eval "$SSH_ORIGINAL_COMMAND"
`,
  });
  // Debian's sshd insists on this empty folder, which its service would make.
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
  const server = new Running([findProgram("sshd"), "-D", "-e", "-f", join(folder, "sshd_config")]);
  await server.says(/Server listening/);
  const hostKey = textIn(folder, "host.pub").split(" ").slice(0, 2).join(" ");
  return {
    access: { by: "ssh", host: "127.0.0.1", port, user: userInfo().username, hostKey },
    sshKey: textIn(folder, "user"),
    /** What the server has logged, such as who was let in. */
    log: () => server.stderr,
    async stop() {
      await server.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

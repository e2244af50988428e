import { AGENT_PATHS } from "@/lib/protocol";

/** One line for each system, to be run as root or as an administrator. Each downloads into a folder that only those can write. */
export function installLines(portal: string, token: string): { linux: string; windows: string } {
  const line = (curl: string, file: string): string =>
    `${curl} -fsS --create-dirs -o ${file} ${portal}${AGENT_PATHS.download} && node ${file} install --portal ${portal} --enrol ${token}`;
  return {
    linux: line("curl", "/opt/gleaner-agent/gleaner-agent.cjs"),
    windows: line("curl.exe", '"%ProgramFiles%\\Gleaner\\gleaner-agent.cjs"'),
  };
}

/** HTCondor's names, where they are not the id with a capital. */
const NAMES: Record<string, string> = {
  rhel: "RedHat",
  centos: "CentOS",
  almalinux: "AlmaLinux",
  "opensuse-leap": "openSUSE",
};

/** From the text of /etc/os-release. */
export function releaseIn(text: string): Record<string, string | number> {
  const field = (key: string): string | undefined => new RegExp(`^${key}="?([^"\\n]*)`, "m").exec(text)?.[1];
  const id = field("ID") ?? "linux";
  const name = NAMES[id] ?? id.charAt(0).toUpperCase() + id.slice(1);
  const major = parseInt(field("VERSION_ID") ?? "") || 0;
  return { OpSysName: name, OpSysMajorVer: major, OpSysAndVer: `${name}${major || ""}` };
}

/** Windows 11 still calls itself 10.0. */
const FIRST_BUILD_OF_11 = 22_000;

/** From a version such as `10.0.19045`. */
export function releaseIn(version: string): Record<string, string | number> {
  const [major = 0, minor = 0, build = 0] = version.split(".").map(Number);
  return {
    OpSysName: `Windows${major === 10 && build >= FIRST_BUILD_OF_11 ? 11 : major}`,
    OpSysMajorVer: 100 * major + minor,
    OpSysAndVer: `WINDOWS${100 * major + minor}`,
  };
}

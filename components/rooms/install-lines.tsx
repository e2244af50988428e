import type { ReactNode } from "react";
import { TextLink } from "@/components/kit/button";
import { Copyable } from "@/components/kit/copy";
import { useApi } from "@/lib/client/hooks";
import { installLines } from "@/lib/client/install-lines";
import { installerName, installerPath, INSTALLERS } from "@/lib/protocol";

/** The installers to download and, once there is a token, the lines to paste. */
export function InstallLines({ token }: { token: string | undefined }): ReactNode {
  const built = useApi("listInstallers", {}).data?.installers;
  const missing = INSTALLERS.filter((installer) => built?.includes(installer) === false);
  const lines = token === undefined ? undefined : installLines(location.origin, token);
  return (
    <>
      {built && built.length > 0 && (
        <p className="flex flex-wrap gap-x-3 text-muted">
          For Intune, Group Policy or Ansible:
          {built.map((installer) => (
            <TextLink key={installer} href={installerPath(installer)} download>
              {installerName(installer)}
            </TextLink>
          ))}
        </p>
      )}
      {missing.length > 0 && (
        <p className="text-muted">
          The {missing.map((installer) => (installer === "msi" ? "MSI for Windows" : ".deb")).join(" and the ")}{" "}
          {missing.length > 1 ? "have" : "has"} not been built yet. Run{" "}
          <code className="font-mono text-xs">npm run package</code> in the portal's checkout, and this page will offer{" "}
          {missing.length > 1 ? "them" : "it"}.
        </p>
      )}
      {lines && (
        <>
          <p className="text-muted">The token is shown only now.</p>
          {built?.includes("msi") && (
            <Copyable label="Windows, in an administrator's prompt (in a script, put /qn for /qb):" text={lines.msi} />
          )}
          {built?.includes("deb") && <Copyable label="Debian or Ubuntu, as root:" text={lines.deb} />}
          <Copyable label="Any Linux with Node 20.19 or later, as root:" text={lines.linux} />
          <Copyable label="To try it without installing, on Linux or macOS with Node:" text={lines.trial} />
          <Copyable label="To try it without installing, in cmd.exe with Node:" text={lines.windowsTrial} />
        </>
      )}
    </>
  );
}

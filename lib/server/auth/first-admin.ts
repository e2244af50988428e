import { existsSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Link } from "@/lib/protocol";
import type { Services } from "../services";

export const FIRST_ADMIN = "admin";

/** There is no default password. Until one is set, each start makes a new link for that. */
export async function prepareFirstAdmin({ store, accounts }: Services, dataFolder: string): Promise<Link | undefined> {
  const isNew = await store.createUser(FIRST_ADMIN, "admin");
  const tokenFile = join(dataFolder, "admin.token");
  if (isNew || !existsSync(tokenFile)) {
    const { secret } = await accounts.newToken(FIRST_ADMIN, "admin.token");
    await writeFile(`${tokenFile}.new`, `${secret}\n`, { mode: 0o600, flush: true });
    await rename(`${tokenFile}.new`, tokenFile);
  }
  return (await store.findPassword(FIRST_ADMIN)) ? undefined : accounts.newLink(FIRST_ADMIN);
}

import { type Command, InvalidArgumentError } from "commander";
import type { Client } from "@/lib/client";
import { accountsIn, type SharedFolders, sharedFoldersOf } from "@/lib/model";

export interface SharedFolderOptions {
  sharedFolders?: string[];
  sameAccounts?: boolean;
  account?: Record<string, string>;
}

function addAccounts(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const accounts = accountsIn(text);
  if (!accounts) throw new InvalidArgumentError("Expected USER=ACCOUNT.");
  return { ...earlier, ...accounts };
}

export function addSharedFolderOptions(command: Command): void {
  command
    .optionsGroup("Shared folders, for should_transfer_files = NO:")
    .option(
      "--shared-folders <paths>",
      "folders that the machines and users' computers all mount, separated by commas; an empty value removes all",
      (text) => text.split(",").filter((path) => path.trim()),
    )
    .option("--same-accounts", "each user's account on the machines has the same name as in the portal")
    .option("--no-same-accounts", "only the users that --account names can run jobs in the shared folders")
    .option(
      "--account <user=account>",
      "name a user's account on the machines (repeatable); USER= removes it",
      addAccounts,
    );
}

/** The API takes all the accounts at once, so those that are given are added to the room's. */
export async function sharedFoldersIn(
  client: Client,
  name: string,
  { sharedFolders: paths, sameAccounts: sameNames, account }: SharedFolderOptions,
): Promise<{ sharedFolders: Partial<SharedFolders>; etag?: string }> {
  if (!account) return { sharedFolders: { paths, sameNames } };
  const room = (await client.call("listRooms", {})).rooms.find((each) => each.name === name);
  const all = Object.entries({ ...sharedFoldersOf(room ?? {}).accounts, ...account });
  const accounts = Object.fromEntries(all.filter(([, each]) => each !== ""));
  return { sharedFolders: { paths, sameNames, accounts }, etag: room?.etag };
}

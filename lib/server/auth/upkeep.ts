// What is done for accounts when the portal starts, and then every hour.

import { ResultCodeError } from "ldapts";
import { onEndEnrolments } from "@/lib/engine";
import { countOf, type Instant, messageOf } from "@/lib/model";
import type { StoredUser } from "@/lib/store";
import type { Services } from "../services";
import { confirm, type Identity, mayUsePool } from "./campus";
import { withDirectory } from "./ldap";
import { DAY_MS, dayText, hasLapsed, isEndingSoon, isLapsingSoon, TOKEN_NOTICE_MS } from "./lifetimes";

type Parts = Pick<Services, "store" | "accounts" | "mailer" | "loop" | "log">;

/** For so long, whoever uses an expired token is told that this is why it is refused. */
const EXPIRED_KEPT_MS = 365 * DAY_MS;

export async function keepUpAccounts(parts: Parts, now: Instant): Promise<void> {
  const { store, log } = parts;
  await recheckDirectory(parts).catch((error: unknown) =>
    log.warn(`Accounts could not be checked against the directory, and stay as they are: ${messageOf(error)}`),
  );
  await sendReminders(parts, now).catch((error: unknown) =>
    log.warn(`Reminders about API tokens could not be sent, and will be tried again: ${messageOf(error)}`),
  );
  await store.dropExpiredAccess(now - EXPIRED_KEPT_MS);
}

async function recheckDirectory(parts: Parts): Promise<void> {
  const { store, accounts, log } = parts;
  const { ldap } = accounts.campus;
  if (!ldap) return;
  const signIns = await store.campusSignIns("ldap");
  if (signIns.length === 0) return;
  await withDirectory(ldap, async (directory) => {
    for (const { user, subject } of signIns) {
      try {
        const identity = await directory.lookUp(user, subject);
        if (identity && identity.subject !== subject) await store.changeSubject("ldap", subject, identity.subject);
        await accounts.changing(user.name, follow(parts, user, identity));
      } catch (error) {
        // The directory's refusal of one search must not keep the other users from being checked.
        if (!(error instanceof ResultCodeError)) throw error;
        log.warn({ user: user.name }, `The directory refused a search for this user: ${messageOf(error)}`);
      }
    }
  });
}

/** Tokens are suspended and not deleted, so a directory that hides people by mistake does no lasting harm. */
async function follow(
  { store, accounts, loop, log }: Parts,
  user: StoredUser,
  identity: Identity | undefined,
): Promise<void> {
  const isMember = identity !== undefined && mayUsePool(accounts.campus, identity);
  const role = isMember ? (await confirm(store, accounts.campus, user, identity)).role : undefined;
  if (!isMember && !hasLapsed(user, Date.now())) {
    await store.vouchFor(user.name, Date.now(), null);
    log.info(
      { user: user.name },
      "The directory no longer admits this user, so their sessions and tokens are refused.",
    );
  }
  if (user.role === "admin" && role !== "admin")
    await loop.run((pool) => onEndEnrolments(pool, ({ createdBy }) => createdBy === user.name));
}

async function sendReminders({ store, mailer }: Parts, now: Instant): Promise<void> {
  if (!mailer.isSetUp) return;
  for (const name of await store.usersToRemind(now)) {
    const user = await store.findUser(name);
    const ending = (await store.listTokens(name, now)).filter((token) => isEndingSoon(token, now));
    const lines = ending.flatMap(({ label, expiresAt }) => (expiresAt ? `  ${label}: ${dayText(expiresAt)}` : []));
    const paragraphs = [
      lines.length > 0 &&
        `In your account ${name}, ${countOf(lines.length, "API token")} will expire:\n\n${lines.join("\n")}\n\n` +
          "To replace one, make another on the portal's Account page, or run gleaner login. Your jobs and results are not affected.",
      user?.vouchedUntil &&
        isLapsingSoon(user, now) &&
        `Sign in to the portal before ${dayText(user.vouchedUntil)}, or your API tokens will stop working until you do.`,
    ].filter((each) => typeof each === "string");
    if (paragraphs.length > 0)
      await mailer.sendTo(name, "Your Gleaner API tokens need attention", paragraphs.join("\n\n"));
    await store.noteReminded(name, now, TOKEN_NOTICE_MS);
  }
}

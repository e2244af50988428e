import { onEndEnrolments } from "@/lib/engine";
import { Refusal } from "@/lib/model";
import type { StoredUser } from "@/lib/store";
import { FIRST_ADMIN, keepAdminToken } from "../auth/first-admin";
import { DAY_MS, hasLapsed, presentToken } from "../auth/lifetimes";
import { checkEtag, etagOf, oneEditAtATime } from "./etags";
import type { UseCase } from "./use-case";

const etagOfUser = ({ role, email, isDisabled }: StoredUser): string => etagOf({ role, email, isDisabled });

export const getMe: UseCase<"getMe"> = ({ caller: { name, role } }) => Promise.resolve({ name, role });

export const getPassword: UseCase<"getPassword"> = async ({ store, caller }) => ({
  hasOwn: (await store.findPassword(caller.name)) !== undefined,
});

export const listUsers: UseCase<"listUsers"> = async ({ store }) => ({
  users: (await store.listUsers()).map((user) => ({
    name: user.name,
    etag: etagOfUser(user),
    role: user.role,
    email: user.email,
    isDisabled: user.isDisabled,
    providers: user.providers,
    createdAt: user.createdAt.toISOString(),
    hasLapsed: hasLapsed(user, Date.now()),
    canSignIn: user.providers.length > 0 && !user.isDisabled,
  })),
});

export const setUser: UseCase<"setUser"> = async ({ store, accounts, caller, run }, { user, etag, ...change }) => {
  const losesRights = change.isDisabled === true || change.role === "user";
  if (losesRights && user === FIRST_ADMIN)
    throw new Refusal("conflict", `${FIRST_ADMIN} is the way back in when campus sign-in fails, so it stays an admin.`);
  if (losesRights && user === caller.name)
    throw new Refusal("conflict", "Ask another admin to do this to your own account.");
  await oneEditAtATime(async () => {
    const found = await store.findUser(user);
    if (!found) throw new Refusal("not-found", `There is no user ${user}.`);
    checkEtag(`the account ${user}`, etag, etagOfUser(found));
    await accounts.changing(user, store.changeUser(user, change));
  });
  if (losesRights) await run((pool) => onEndEnrolments(pool, ({ createdBy }) => createdBy === user));
  return {};
};

export const createUser: UseCase<"createUser"> = async ({ store, accounts }, { name, role, email }) => {
  if (!(await store.createUser(name, role, email))) throw new Refusal("conflict", `There is already a user ${name}.`);
  return accounts.newLink(name);
};

export const createPasswordLink: UseCase<"createPasswordLink"> = async ({ store, accounts }, { user }) => {
  const found = await store.findUser(user);
  if (!found) throw new Refusal("not-found", `There is no user ${user}.`);
  if (found.isDisabled) throw new Refusal("conflict", `${user} is disabled. Enable the account first.`);
  return accounts.newLink(user);
};

export const listTokens: UseCase<"listTokens"> = async ({ store, caller }) => {
  const now = Date.now();
  return { tokens: (await store.listTokens(caller.name, now)).map((token) => presentToken(token, now)) };
};

/** A token cannot make one that outlasts it, or its holder would never have to sign in again. */
export const createToken: UseCase<"createToken"> = ({ accounts, caller }, { label, days }) =>
  accounts.newToken(caller.name, label, Math.min(Date.now() + days * DAY_MS, caller.tokenExpiresAt ?? Infinity));

export const findSignIn: UseCase<"findSignIn"> = ({ accounts }, { code }) =>
  Promise.resolve(accounts.terminalSignIns.find(code));

export const answerSignIn: UseCase<"answerSignIn"> = async (call, { code, isApproved }) => {
  await call.accounts.terminalSignIns.answer(code, async (asked) =>
    isApproved ? (await createToken(call, asked)).secret : null,
  );
  return {};
};

export const deleteToken: UseCase<"deleteToken"> = async (call, { token }) => {
  const { store, accounts, caller } = call;
  if (!(await accounts.changing(caller.name, store.deleteToken(caller.name, token))))
    throw new Refusal("not-found", `You have no token numbered ${token}.`);
  if (caller.name === FIRST_ADMIN) await keepAdminToken(call);
  return {};
};

import type { Instant, Role } from "@/lib/model";
import type { PrismaClient, User } from "./generated/client";

const LOCAL = "local";

export interface StoredUser {
  name: string;
  role: Role;
  email: string | null;
  sessionEpoch: number;
  isDisabled: boolean;
  createdAt: Date;
}

export interface StoredToken {
  id: number;
  label: string;
  createdAt: Date;
}

const readUser = (row: User): StoredUser => ({ ...row, role: row.role as Role });

/** False if the name is taken. */
export async function createUser(prisma: PrismaClient, name: string, role: Role, email?: string): Promise<boolean> {
  return (await prisma.user.createMany({ data: { name, role, email }, skipDuplicates: true })).count > 0;
}

export async function findUser(prisma: PrismaClient, name: string): Promise<StoredUser | undefined> {
  const row = await prisma.user.findUnique({ where: { name } });
  return row ? readUser(row) : undefined;
}

export async function listUsers(prisma: PrismaClient): Promise<(StoredUser & { providers: string[] })[]> {
  const rows = await prisma.user.findMany({
    include: { signIns: { select: { provider: true } } },
    orderBy: { name: "asc" },
  });
  return rows.map(({ signIns, ...row }) => ({ ...readUser(row), providers: signIns.map(({ provider }) => provider) }));
}

export type UserChange = Partial<Pick<StoredUser, "role" | "email" | "isDisabled">>;

/** Disabling ends the user's sessions, tokens and password link in the same transaction, so enabling revives none. */
export async function changeUser(
  prisma: PrismaClient,
  name: string,
  change: UserChange,
  { signsOut = change.isDisabled } = {},
): Promise<void> {
  const where = { userName: name };
  const endings = [
    prisma.user.update({ where: { name }, data: { sessionEpoch: { increment: 1 } } }),
    prisma.apiToken.deleteMany({ where }),
    prisma.passwordLink.deleteMany({ where }),
  ];
  await prisma.$transaction([prisma.user.update({ where: { name }, data: change }), ...(signsOut ? endings : [])]);
}

export async function userOfSignIn(
  prisma: PrismaClient,
  provider: string,
  subject: string,
): Promise<StoredUser | undefined> {
  const row = await prisma.user.findFirst({ where: { signIns: { some: { provider, subject } } } });
  return row ? readUser(row) : undefined;
}

/** False if the account has a password of its own, or is another's of the same provider. */
export async function addSignIn(
  prisma: PrismaClient,
  userName: string,
  provider: string,
  subject: string,
): Promise<boolean> {
  if (await prisma.signIn.findFirst({ where: { userName, provider: { in: [LOCAL, provider] } } })) return false;
  await prisma.signIn.createMany({ data: { userName, provider, subject }, skipDuplicates: true });
  return true;
}

export async function findPassword(
  prisma: PrismaClient,
  name: string,
): Promise<{ user: StoredUser; passwordHash: string } | undefined> {
  const row = await prisma.signIn.findUnique({
    where: { provider_subject: { provider: LOCAL, subject: name } },
    include: { user: true },
  });
  return row?.passwordHash ? { user: readUser(row.user), passwordHash: row.passwordHash } : undefined;
}

/** A user has one link at a time. */
export async function setPasswordLink(
  prisma: PrismaClient,
  userName: string,
  secretHash: string,
  expiresAt: Instant,
): Promise<void> {
  const link = { secretHash, expiresAt: new Date(expiresAt) };
  await prisma.passwordLink.upsert({ where: { userName }, create: { userName, ...link }, update: link });
}

export async function userOfLink(prisma: PrismaClient, secretHash: string, now: Instant): Promise<string | undefined> {
  return (await prisma.passwordLink.findUnique({ where: { secretHash, expiresAt: { gt: new Date(now) } } }))?.userName;
}

/** Uses the link up, sets the password and ends the user's sessions. False if the link has gone meanwhile. */
export async function setPasswordByLink(
  prisma: PrismaClient,
  secretHash: string,
  passwordHash: string,
): Promise<boolean> {
  const changed = await prisma.$executeRaw`
    WITH link AS (DELETE FROM "PasswordLink" WHERE "secretHash" = ${secretHash} RETURNING "userName"),
      sessions AS (UPDATE "User" SET "sessionEpoch" = "sessionEpoch" + 1 WHERE name IN (SELECT "userName" FROM link))
    INSERT INTO "SignIn" (provider, subject, "userName", "passwordHash") SELECT ${LOCAL}, "userName", "userName", ${passwordHash} FROM link
    ON CONFLICT (provider, subject) DO UPDATE SET "passwordHash" = excluded."passwordHash"`;
  return changed > 0;
}

const SHOWN = { id: true, label: true, createdAt: true };

export function createToken(
  prisma: PrismaClient,
  userName: string,
  label: string,
  secretHash: string,
): Promise<StoredToken> {
  return prisma.apiToken.create({ data: { userName, label, secretHash }, select: SHOWN });
}

export function listTokens(prisma: PrismaClient, userName: string): Promise<StoredToken[]> {
  return prisma.apiToken.findMany({ where: { userName }, select: SHOWN, orderBy: { id: "asc" } });
}

export async function deleteToken(prisma: PrismaClient, userName: string, id: number): Promise<boolean> {
  return (await prisma.apiToken.deleteMany({ where: { userName, id } })).count > 0;
}

export async function userOfToken(prisma: PrismaClient, secretHash: string): Promise<StoredUser | undefined> {
  const row = await prisma.user.findFirst({ where: { isDisabled: false, tokens: { some: { secretHash } } } });
  return row ? readUser(row) : undefined;
}

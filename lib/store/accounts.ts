import type { Instant, Role } from "@/lib/model";
import type { PrismaClient, User } from "./generated/client";

const LOCAL = "local";

export interface StoredUser {
  name: string;
  role: Role;
  email: string | null;
  sessionEpoch: number;
  createdAt: Date;
}

export interface StoredToken {
  id: number;
  label: string;
  createdAt: Date;
}

const readUser = ({ name, role, email, sessionEpoch, createdAt }: User): StoredUser => ({
  name,
  email,
  role: role as Role,
  sessionEpoch,
  createdAt,
});

/** False if the name is taken. */
export async function createUser(prisma: PrismaClient, name: string, role: Role, email?: string): Promise<boolean> {
  return (await prisma.user.createMany({ data: { name, role, email }, skipDuplicates: true })).count > 0;
}

export async function findUser(prisma: PrismaClient, name: string): Promise<StoredUser | undefined> {
  const row = await prisma.user.findUnique({ where: { name } });
  return row ? readUser(row) : undefined;
}

export async function listUsers(prisma: PrismaClient): Promise<(StoredUser & { canSignIn: boolean })[]> {
  const rows = await prisma.user.findMany({
    include: { _count: { select: { signIns: true } } },
    orderBy: { name: "asc" },
  });
  return rows.map((row) => ({ ...readUser(row), canSignIn: row._count.signIns > 0 }));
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
  const row = await prisma.user.findFirst({ where: { tokens: { some: { secretHash } } } });
  return row ? readUser(row) : undefined;
}

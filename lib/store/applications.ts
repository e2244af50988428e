import type { ApplicationRecord } from "@/lib/model";
import type { Prisma, PrismaClient } from "./generated/client";

type Contents = Pick<ApplicationRecord, "definition" | "files" | "sharing">;

const asJson = (contents: Contents): Record<keyof Contents, Prisma.InputJsonValue> =>
  contents as unknown as Record<keyof Contents, Prisma.InputJsonValue>;

export async function listApplications(prisma: PrismaClient): Promise<Omit<ApplicationRecord, "files">[]> {
  const rows = await prisma.application.findMany({ omit: { files: true }, orderBy: { id: "asc" } });
  return rows as unknown as Omit<ApplicationRecord, "files">[];
}

export async function findApplication(prisma: PrismaClient, id: number): Promise<ApplicationRecord | undefined> {
  return ((await prisma.application.findUnique({ where: { id } })) ?? undefined) as ApplicationRecord | undefined;
}

export async function createApplication(prisma: PrismaClient, owner: string, contents: Contents): Promise<number> {
  return (await prisma.application.create({ data: { owner, ...asJson(contents) }, select: { id: true } })).id;
}

export async function replaceApplication(prisma: PrismaClient, id: number, contents: Contents): Promise<void> {
  await prisma.application.updateMany({ where: { id }, data: asJson(contents) });
}

export async function deleteApplication(prisma: PrismaClient, id: number): Promise<void> {
  await prisma.application.deleteMany({ where: { id } });
}

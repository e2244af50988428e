import type { PrismaClient } from "./generated/client";

export type PortalRecordName = "alertSettings" | "troubles" | "backups" | "notice";

export async function findPortalRecord(prisma: PrismaClient, name: PortalRecordName): Promise<object | undefined> {
  return (await prisma.portalRecord.findUnique({ where: { name } }))?.value as object | undefined;
}

export async function savePortalRecord(prisma: PrismaClient, name: PortalRecordName, value: object): Promise<void> {
  await prisma.portalRecord.upsert({ where: { name }, create: { name, value }, update: { value } });
}

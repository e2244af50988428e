import { type Instant, LIMITS } from "@/lib/model";
import type { PrismaClient } from "./generated/client";

export async function findDraft(prisma: PrismaClient, owner: string, form: string): Promise<string | undefined> {
  return (await prisma.draft.findUnique({ where: { owner_form: { owner, form } } }))?.text;
}

/** The user's oldest drafts make way for it. */
export async function saveDraft(prisma: PrismaClient, owner: string, form: string, text: string): Promise<void> {
  await prisma.$executeRaw`
    WITH saved AS (INSERT INTO "Draft" (owner, form, text, "savedAt") VALUES (${owner}, ${form}, ${text}, now())
      ON CONFLICT (owner, form) DO UPDATE SET text = excluded.text, "savedAt" = excluded."savedAt")
    DELETE FROM "Draft" WHERE owner = ${owner} AND form IN (
      SELECT form FROM "Draft" WHERE owner = ${owner} AND form <> ${form}
      ORDER BY "savedAt" DESC OFFSET ${LIMITS.draftsPerUser - 1})`;
}

export async function deleteDraft(prisma: PrismaClient, owner: string, form: string): Promise<void> {
  await prisma.draft.deleteMany({ where: { owner, form } });
}

export async function deleteDraftsBefore(prisma: PrismaClient, before: Instant): Promise<void> {
  await prisma.draft.deleteMany({ where: { savedAt: { lt: new Date(before) } } });
}

export function countDraftsBefore(prisma: PrismaClient, before: Instant): Promise<number> {
  return prisma.draft.count({ where: { savedAt: { lt: new Date(before) } } });
}

import { Megaphone } from "lucide-react";
import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";

/** What the admins are telling all users, at the top of every page until it ends. */
export function NoticeBanner(): ReactNode {
  const notice = useApi("getNotice", {}).data?.notice;
  if (!notice) return null;
  return (
    <section
      aria-label="Notice from the admins"
      className="flex gap-2.5 rounded-md border border-accent/50 bg-accent/10 px-3 py-2 print:hidden"
    >
      <Megaphone size={16} aria-hidden className="mt-0.5 shrink-0 text-accent" />
      <p className="min-w-0 whitespace-pre-line wrap-anywhere">{notice.text}</p>
    </section>
  );
}

"use client";

import { LogOut } from "lucide-react";
import { signOut } from "next-auth/react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { createContext, type ReactNode, use } from "react";
import { useApi } from "@/lib/client/hooks";
import type { User } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Notice } from "../kit/feedback";

const SignedIn = createContext<User>({ name: "", role: "user" });

export const useIsAdmin = (): boolean => use(SignedIn).role === "admin";

const SECTIONS = [
  { label: "Batches", href: "/", covers: /^\/($|batches|jobs|submit)/ },
  { label: "Machines", href: "/machines", covers: /^\/machines/ },
  { label: "Users", href: "/users", covers: /^\/users/, adminOnly: true },
  { label: "API tokens", href: "/account", covers: /^\/account/ },
];

export function Shell({ user, children }: { user: User; children: ReactNode }): ReactNode {
  const path = usePathname();
  const heartbeat = useApi("getMe", {}, { everyMs: () => 5_000 });
  return (
    <SignedIn value={user}>
      <header className="border-b border-line bg-surface">
        <div className="mx-auto flex max-w-6xl flex-wrap items-center gap-x-6 px-4">
          <Link href="/" className="flex h-12 items-center gap-2 text-base font-semibold">
            <img src="/icon.svg" alt="" width={22} height={22} />
            Gleaner
          </Link>
          <nav aria-label="Sections" className="flex gap-5 max-sm:order-last max-sm:w-full">
            {SECTIONS.filter(({ adminOnly }) => !adminOnly || user.role === "admin").map(({ label, href, covers }) => (
              <Link
                key={href}
                href={href}
                aria-current={covers.test(path) ? "page" : undefined}
                className="flex h-10 items-center border-b-2 border-transparent font-medium text-muted hover:text-ink aria-[current]:border-accent aria-[current]:text-ink sm:h-12"
              >
                {label}
              </Link>
            ))}
          </nav>
          <div className="ml-auto flex items-center gap-1">
            <span className="max-w-32 truncate text-muted">{user.name}</span>
            <Button
              tone="quiet"
              icon={LogOut}
              onClick={() => void signOut({ redirect: false }).then(() => location.assign("/sign-in"))}
            >
              Sign out
            </Button>
          </div>
        </div>
      </header>
      <main className="mx-auto max-w-6xl space-y-4 px-4 py-6">
        {heartbeat.error && (
          <Notice>The portal is not answering, so this page may be out of date. Jobs keep running.</Notice>
        )}
        {children}
      </main>
    </SignedIn>
  );
}

"use client";

import {
  AppWindow,
  BookOpen,
  BellRing,
  ChartBar,
  ChartColumn,
  CircleUserRound,
  Database,
  DoorOpen,
  FileText,
  Layers,
  LayoutGrid,
  Leaf,
  LogOut,
  type LucideIcon,
  Monitor,
  Package,
  Scale,
  ScrollText,
  Server,
  SquareFunction,
  UsersRound,
} from "lucide-react";
import { signOut } from "next-auth/react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { PageHeader } from "@/components/kit/layout";
import { WhenAlive } from "@/components/kit/when-alive";
import { PageHelp } from "@/components/manual/page-help";
import { useApi } from "@/lib/client/hooks";
import type { User } from "@/lib/protocol";
import { MANUAL_ROOT } from "@/lib/protocol/manual";
import { Connection } from "./connection";
import { NoticeBanner } from "./notice-banner";
import { SignedIn } from "./signed-in";
import { TokenReminder } from "./token-reminder";

interface Section {
  label: string;
  href: string;
  icon: LucideIcon;
  /** Other pages that belong to it. */
  covers?: RegExp;
}

const FOR_ALL: Section[] = [
  { label: "Batches", href: "/", icon: Layers, covers: /^\/(batches|jobs|submit)/ },
  { label: "MATLAB", href: "/matlab", icon: SquareFunction },
  { label: "Applications", href: "/applications", icon: AppWindow },
  { label: "Software", href: "/software", icon: Package },
  { label: "Data", href: "/data", icon: Database },
  { label: "Pool", href: "/pool", icon: LayoutGrid },
  { label: "Account", href: "/account", icon: CircleUserRound },
];

const MANUAL: Section = { label: "Manual", href: MANUAL_ROOT, icon: BookOpen };

const FOR_ADMINS: Section[] = [
  { label: "Machines", href: "/machines", icon: Monitor },
  { label: "Rooms", href: "/rooms", icon: DoorOpen },
  { label: "Sites", href: "/sites", icon: Server, covers: /^\/(add-site|pilots)/ },
  { label: "Users", href: "/users", icon: UsersRound },
  { label: "Shares", href: "/shares", icon: Scale },
  { label: "Usage", href: "/usage", icon: ChartColumn },
  { label: "Energy", href: "/energy", icon: Leaf },
  { label: "Workload", href: "/workload", icon: ChartBar },
  { label: "Report", href: "/report", icon: FileText },
  { label: "Alerts", href: "/alerts", icon: BellRing },
  { label: "Audit log", href: "/audit", icon: ScrollText },
];

const isAt = (path: string, { href, covers }: Section): boolean =>
  path === href || path.startsWith(`${href}/`) || (covers?.test(path) ?? false);

export function Shell({ user: atFirst, children }: { user: User; children: ReactNode }): ReactNode {
  // An admin may change the user's role while the page is open.
  const user = useApi("getMe", {}).data ?? atFirst;
  const path = usePathname();
  const isAdmin = user.role === "admin";
  const isBarred = !isAdmin && FOR_ADMINS.some((section) => isAt(path, section));
  return (
    <SignedIn value={user}>
      <a href="#page" className="fixed -top-12 left-2 z-30 rounded-md bg-surface px-3 py-2 focus:top-2">
        Skip to the page
      </a>
      <header className="flex flex-wrap items-center border-line bg-surface max-lg:border-b lg:fixed lg:inset-y-0 lg:w-52 lg:flex-col lg:flex-nowrap lg:items-stretch lg:border-r">
        <Link href="/" className="flex h-12 items-center gap-2 px-4 text-base font-semibold lg:h-16">
          <img src="/icon.svg" alt="" width={22} height={22} />
          Gleaner
        </Link>
        <nav
          aria-label="Sections"
          className="flex gap-0.5 overflow-auto px-2 pb-2 max-lg:order-last max-lg:w-full max-lg:flex-wrap lg:grow lg:flex-col lg:pt-1"
        >
          {FOR_ALL.map((section) => (
            <SectionLink key={section.href} section={section} path={path} />
          ))}
          <SectionLink section={MANUAL} path={path} />
          {isAdmin && <p className="mt-5 mb-1 px-2.5 text-xs font-medium text-muted max-lg:hidden">Administration</p>}
          {isAdmin && FOR_ADMINS.map((section) => <SectionLink key={section.href} section={section} path={path} />)}
        </nav>
        <div className="flex min-h-12 items-center justify-between gap-1 border-line py-2 pr-2 pl-4 max-lg:ml-auto lg:border-t">
          <span className="max-w-32 truncate text-muted">{user.name}</span>
          <WhenAlive>
            <Button
              tone="quiet"
              icon={LogOut}
              aria-label="Sign out"
              title="Sign out"
              onClick={() => void signOut({ redirect: false }).then(() => location.assign("/sign-in"))}
            />
          </WhenAlive>
        </div>
      </header>
      <main id="page" className="lg:pl-52">
        <div className="mx-auto max-w-7xl space-y-4 px-4 py-5 lg:px-8">
          <WhenAlive>
            <NoticeBanner />
            <TokenReminder />
            {isBarred ? <PageHeader title="For admins" detail="Only an admin can see this page." /> : children}
            <PageHelp path={path} />
          </WhenAlive>
        </div>
      </main>
      <Connection />
    </SignedIn>
  );
}

function SectionLink({ section, path }: { section: Section; path: string }): ReactNode {
  return (
    <Link
      href={section.href}
      prefetch={false}
      aria-current={isAt(path, section) ? "page" : undefined}
      className="flex h-8 shrink-0 items-center gap-2.5 rounded-md px-2 font-medium lg:px-2.5 text-muted -outline-offset-2 hover:text-ink aria-[current]:bg-sunken aria-[current]:text-ink"
    >
      <section.icon size={16} aria-hidden className="max-lg:hidden" />
      {section.label}
    </Link>
  );
}

import type { ReactNode } from "react";
import { SitePage } from "@/components/sites/site-page";

export const metadata = { title: "Site" };

export default async function Page({ params }: { params: Promise<{ site: string }> }): Promise<ReactNode> {
  return <SitePage name={decodeURIComponent((await params).site)} />;
}

import type { ReactNode } from "react";
import { ApplicationPage } from "@/components/applications/application-page";

export const metadata = { title: "Application" };

export default async function Page({ params }: { params: Promise<{ application: string }> }): Promise<ReactNode> {
  return <ApplicationPage id={decodeURIComponent((await params).application)} />;
}

import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { JobPage } from "@/components/jobs/job-page";
import { parseTarget } from "@/lib/model";

interface Props {
  params: Promise<{ job: string }>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: `Job ${(await params).job}` };
}

export default async function Page({ params }: Props): Promise<ReactNode> {
  const { job } = await params;
  if (parseTarget(job)?.index === undefined) notFound();
  return <JobPage id={job} />;
}

import { serve } from "@/app/api/serve";

export const GET = serve("listApplications");
export const POST = serve("createApplication");

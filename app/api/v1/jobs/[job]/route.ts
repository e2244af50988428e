import { serve } from "@/app/api/serve";

export const GET = serve("getJob");
export const PATCH = serve("editJob");

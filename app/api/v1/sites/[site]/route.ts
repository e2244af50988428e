import { serve } from "@/app/api/serve";

export const GET = serve("getSite");
export const PUT = serve("setSite");
export const DELETE = serve("removeSite");

import { serve } from "@/app/api/serve";

export const GET = serve("getRules");
export const PATCH = serve("setRules");

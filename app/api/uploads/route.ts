export { serveUpload as POST } from "@/app/api/serve";

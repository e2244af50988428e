export { bucketSettingsIn } from "@/lib/blobs";
export { verifyBackup } from "./read";
export { restorePool } from "./restore";

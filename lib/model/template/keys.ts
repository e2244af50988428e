// The submit keys that Gleaner knows. Any other name is a macro of the user's.

/** Each key that takes effect, with its other spellings. */
const SUPPORTED: Record<string, string[]> = {
  universe: [],
  executable: ["cmd"],
  transfer_executable: ["transferexecutable"],
  arguments: ["args"],
  environment: ["env"],
  initialdir: ["initial_dir", "iwd"],
  input: ["stdin"],
  output: ["stdout"],
  error: ["stderr"],
  transfer_input_files: ["transferinputfiles"],
  transfer_output_files: ["transferoutputfiles"],
  transfer_output_remaps: ["transferoutputremaps"],
  should_transfer_files: ["shouldtransferfiles"],
  when_to_transfer_output: ["whentotransferoutput"],
  request_cpus: ["requestcpus"],
  request_memory: ["requestmemory"],
  request_disk: ["requestdisk"],
  request_gpus: ["requestgpus"],
  requirements: [],
  rank: ["preferences"],
  priority: ["prio"],
  max_retries: [],
  hold: [],
  batch_name: ["jobbatchname"],
  machine_count: ["node_count"],
  log: ["userlog"],
};

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Keys whose absence cannot change a job's result. They pass with a notice. */
export const HARMLESS_KEYS = new Set(
  words(`accounting_group accounting_group_user coresize copy_to_spool description getenv image_size job_lease_duration
    job_max_vacate_time kill_sig leave_in_queue load_profile log_xml max_idle max_materialize nice_user notification
    notify_user run_as_owner stream_error stream_input stream_output submit_event_notes want_graceful_removal`),
);

/** Keys that would change what runs, or when. A description that sets one is refused. */
export const UNSUPPORTED_KEYS = new Set(
  words(`allowed_execute_duration allowed_job_duration checkpoint_exit_code concurrency_limits container_image cron_day_of_month
    cron_day_of_week cron_hour cron_minute cron_month deferral_time docker_image grid_resource jar_files java_vm_args
    on_exit_hold on_exit_remove output_destination periodic_hold periodic_release periodic_remove periodic_vacate
    preserve_relative_paths remote_initialdir require_gpus retry_until success_exit_code transfer_checkpoint_files
    transfer_plugins use_oauth_services use_x509userproxy vm_type want_remote_io x509userproxy`),
);

const SPELLINGS = new Map(Object.entries(SUPPORTED).map(([key, others]) => [key, [key, ...others]]));
const BY_SPELLING = new Map([...SPELLINGS].flatMap(([key, all]) => all.map((spelling) => [spelling, key] as const)));

export const SUPPORTED_KEYS = [...SPELLINGS.keys()];
export const spellingsOf = (key: string): string[] => SPELLINGS.get(key) ?? [key];

/** The usual spelling of a key that takes effect. */
export const supportedKey = (spelling: string): string | undefined => BY_SPELLING.get(spelling.toLowerCase());

# A small campus, for gleaner pool apply. What is left out of an entry has its usual value.
format: 1

rules:
  historyDays: 365
  limits:
    matlab: 25

groups:
  physics:
    weight: 2
  history:
    maxCores: 100

shares:
  amara:
    group: physics
    maxOpenJobs: 50000

rooms:
  Library:
    preset: classroom
    options:
      idleMinutes: 10
      sleep: suspend
    timeZone: Europe/London
    energy:
      pricePerKWh: 0.28
      carbonKgPerKWh: 0.2
    timetable:
      openingHours:
        - mon-fri 08:00-21:00
        - sat 10:00-16:00
      reboot: 04:00
      closures:
        - from: 2040-05-14
          to: 2040-05-25
          reason: Exams
      weekly:
        - tue 09:00-11:00
      dated:
        - 2040-02-06 14:00 to 2040-02-06 16:00
  Physics offices:
    preset: night
    options:
      hoursFrom: 07:30
      hoursTo: 19:00
      days: [mon-fri]
      groups: [physics]
    rank: TARGET.Owner == "amara"
    timeZone: Europe/London

sites:
  hpc:
    kind: slurm
    portalUrl: https://pool.example.edu
    account: "0421"
    coresPerNode: 64
    isEnabled: false

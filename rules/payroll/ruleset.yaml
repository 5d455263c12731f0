title: Payroll
description: A fixed-width export, checked against lists, ranges and limits that depend on the job.
owner: payroll
key: [Badge]
input: { format: fixed }
columns:
  Badge:  { at: [1, 5], required: true, unique: true, pattern: 'B\d{4}', description: The number on the staff card }
  Site:   { at: [8, 7], in: [North, South, Harbour] }
  Age:    { at: [16, 3], type: integer, min: 18, max: 100 }
  Job:    { at: [21, 10], required: true, in: { lookup: jobs } }
  Salary: { at: [32, 7], type: integer, required: true, description: A year's pay before tax }
rules:
  - id: pilot-age
    when: Job = 'Pilot'
    assert: Age <= 65
    message: "{Badge} is a pilot aged {Age}, and pilots retire at 65."
  - id: clerk-salary
    when: Job = 'Clerk'
    assert: Salary <= 100000
    message: "{Badge} is paid {Salary}, above the 100000 that is the most for a clerk."
    cost: 250
tests:
  - name: a pilot of 65 may still fly
    row: { Badge: B0001, Site: North, Age: 65, Job: Pilot, Salary: 90000 }
  - name: a pilot of 66 may not
    row: { Badge: B0001, Site: North, Age: 66, Job: Pilot, Salary: 90000 }
    raises: [pilot-age]

title: Students this term
description: A data store watched overnight. The term comes from a calendar, and tax ids never leave the service.
owner: registrar
key: [student]
partition: $term
coverage: full
params:
  left_statuses: [withdrawn, expelled]
  term: { select: code, from: terms, where: begins <= $today AND $today < ends }
tables:
  terms:
    lookup: academic-terms
    columns: { begins: { type: date }, ends: { type: date } }
  enrolment:
    on: { student: student }
    where: term = $term
    columns: { credits: { type: integer } }
columns:
  student: { type: integer, required: true, unique: true }
  tax_id:  { pattern: '\d{9}', sensitive: true }
  born:    { type: date, format: "%m/%d/%Y", min: 1900-01-01 }
  college: { required: true }
rules:
  - id: left-with-credits
    when: enrolment.credits > 0
    assert: enrolment.status NOT IN $left_statuses
    message: "Student {student} is {enrolment.status} but has {enrolment.credits} credits."
    owner_by: college
  - id: one-student-a-tax-id
    determines: { from: [tax_id], to: [student] }
    partition: false
  - id: old-enough
    assert: born + INTERVAL '14 years' <= $today
    description: A student is at least 14 years old
    severity: warning

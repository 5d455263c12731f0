title: Enrollments
description: Every cell quoted, a key of three columns, floats, optional cells and a branch.
key: [student, course, term]
columns:
  student: { type: integer, required: true }
  course: { required: true, pattern: '[A-Z]{3,4} \d{3}' }
  term: { required: true, in: [2025FA, 2026SP, 2026SU, 2026FA] }
  surname: { required: true, length: { min: 2, max: 40 } }
  mode: { in: [Campus, Online, Hybrid], ignore_case: true }
  credits: { type: integer, min: 0, max: 6 }
  score: { type: float, min: 0, max: 100 }
  grade: { in: [A, B, C, D, F, W] }
  enrolled: { type: date, max: 2026-12-31 }
  withdrawn: { type: date }
rules:
  - { id: once, grain: [student, course, term] }
  - id: withdrawal
    when: withdrawn IS NOT NULL
    rules:
      - { id: withdrawn-later, assert: withdrawn > enrolled }
      - { id: withdrawn-grade, assert: grade = 'W' }

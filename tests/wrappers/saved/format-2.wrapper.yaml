# A skipto wrapper. You may edit its rules; keep the closing ... line.
format: 2
fields:
  photo:
    rule:
    - start: SkipTo(<img>) Image()
  was:
    keep: [struck]
    rule:
    - start: SkipInto(<p>)
  now:
    rule:
    - start: SkipInto(<p>)
  stars:
    rule:
    - start: SkipTo(<p>) Attribute(class) SkipTo(Space)
  city:
    rule:
    - start: AppData(nuxt) SkipInto(<member name="city">)
  dishes:
    rule:
    - start: SkipIntoEach(<table>)
    items:
    - start: Row(<tr>)
    unless:
    - start: SkipTo(<tr class="ad">)
    fields:
      day:
        rule:
        - start: Above(<h2>)
      course:
        rule:
        - start: Column("course")
      first_of_course:
        rule:
        - start: 'OwnColumn(#1)'
      cook:
        rule:
        - start: FillDown("cook")
      dish:
        rule:
        - start: Column("dish")
learned:
  expected:
  - {path: [now], rule: 'd5dd5f0a', always: true, whole: true}
  doubts:
  - {path: [now], sign: rival, message: Another rule fits as well., value: $9.50, page: yala.html, rule: 'd5dd5f0a'}
...

; flags: -mcpu=sm_80
; A dense switch is a jump table, one with few destinations is bit tests, and a sparse one is a search.

define i32 @dense(i32 %x) {
  switch i32 %x, label %other [
    i32 10, label %a  i32 11, label %b  i32 12, label %c  i32 13, label %d  i32 15, label %a  i32 16, label %b
    i32 17, label %c  i32 18, label %d  i32 19, label %b  i32 20, label %a  i32 21, label %d  i32 22, label %c
  ]
a:
  ret i32 1
b:
  ret i32 2
c:
  ret i32 3
d:
  ret i32 4
other:
  ret i32 0
}

define i32 @few(i32 %x) {
  switch i32 %x, label %other [ i32 1, label %a  i32 4, label %a  i32 9, label %a  i32 16, label %a  i32 25, label %a ]
a:
  ret i32 1
other:
  ret i32 0
}

define i32 @sparse(i32 %x) {
  switch i32 %x, label %other [
    i32 -500, label %a  i32 7, label %b  i32 900, label %c  i32 40000, label %a  i32 1000000, label %b
  ]
a:
  ret i32 1
b:
  ret i32 2
c:
  ret i32 3
other:
  unreachable
}

define i32 @use_stands_before_its_definition(i32 %a) {
entry:
  br label %define
use:
  %p = phi i32 [ %x, %define ], [ %self, %dead ]
  ret i32 %p
dead:
  %self = add i32 %self, 1
  br label %use
define:
  %x = add i32 %a, 1
  br label %use
}

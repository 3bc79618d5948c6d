; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=loop-reduce -stop-after=loop-reduce < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=loop-reduce -stop-after=loop-reduce -lsr-setupcost-depth-limit=1 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=loop-reduce -stop-after=loop-reduce -enable-lsr-phielim=0 < %s

; Two arrays share a counter, and the test counts down to zero.
define void @copy(ptr addrspace(3) %to, ptr addrspace(1) %from, i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %a = getelementptr inbounds float, ptr addrspace(1) %from, i64 %wide
  %v = load float, ptr addrspace(1) %a
  %b = getelementptr inbounds float, ptr addrspace(3) %to, i32 %i
  store float %v, ptr addrspace(3) %b
  %c = getelementptr inbounds float, ptr addrspace(3) %b, i32 64
  store float %v, ptr addrspace(3) %c
  %next = add nsw i32 %i, 1
  %end = icmp eq i32 %next, %n
  br i1 %end, label %done, label %loop
done:
  ret void
}

; Each row follows from the one before.
define void @chain(ptr addrspace(1) %p, i64 %row, i64 %n) {
entry:
  %two = shl i64 %row, 1
  %three = mul i64 %row, 3
  %four = shl i64 %row, 2
  br label %loop
loop:
  %q = phi ptr addrspace(1) [ %p, %entry ], [ %q4, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i8 0, ptr addrspace(1) %q
  %q1 = getelementptr i8, ptr addrspace(1) %q, i64 %row
  store i8 1, ptr addrspace(1) %q1
  %q2 = getelementptr i8, ptr addrspace(1) %q, i64 %two
  store i8 2, ptr addrspace(1) %q2
  %q3 = getelementptr i8, ptr addrspace(1) %q, i64 %three
  store i8 3, ptr addrspace(1) %q3
  %q4 = getelementptr i8, ptr addrspace(1) %q, i64 %four
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @in_floats(ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = uitofp i32 %i to double
  store volatile double %x, ptr addrspace(1) %p
  %next = add nuw i32 %i, 2
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @at_least_once(ptr addrspace(1) %p, i32 %n) {
entry:
  %some = icmp sgt i32 %n, 1
  %rounds = select i1 %some, i32 %n, i32 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, %rounds
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A narrow counter is none of the search's business, but has a twin, and another is only needed at the end.
define i16 @twins_and_last_value(ptr addrspace(1) %p, i16 %n) {
entry:
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %i.next, %loop ]
  %j = phi i16 [ 0, %entry ], [ %j.next, %loop ]
  %k = phi i16 [ 5, %entry ], [ %k.next, %loop ]
  store volatile i16 %j, ptr addrspace(1) %p
  %i.next = add i16 %i, 1
  %j.next = add nuw i16 %j, 1
  %k.next = add i16 %k, 3
  %more = icmp ne i16 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %last = phi i16 [ %k.next, %loop ]
  ret i16 %last
}

define i32 @nested_with_early_exit(ptr addrspace(1) %p, i32 %n, i32 %m) {
entry:
  br label %rows
rows:
  %i = phi i32 [ 0, %entry ], [ %i.next, %row.end ]
  %first = mul nsw i32 %i, %m
  br label %columns
columns:
  %j = phi i32 [ 0, %rows ], [ %j.next, %column.end ]
  %at = add nsw i32 %first, %j
  %a = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %at
  %v = load i32, ptr addrspace(1) %a
  %hit = icmp eq i32 %v, 0
  br i1 %hit, label %done, label %column.end
column.end:
  %j.next = add nsw i32 %j, 1
  %more = icmp sle i32 %j.next, %m
  br i1 %more, label %columns, label %row.end
row.end:
  %i.next = add nsw i32 %i, 1
  %again = icmp slt i32 %i.next, %n
  br i1 %again, label %rows, label %done
done:
  %found = phi i32 [ %at, %columns ], [ -1, %row.end ]
  ret i32 %found
}

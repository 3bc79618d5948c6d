; In each function, the two stores are apart if its name says so. `opt -passes=aa-eval -aa-pipeline=basic-aa` agrees.
@small = global i16 0
@table = global [64 x i32] zeroinitializer
declare void @keep(ptr)
declare range(i32 0, 64) i32 @lane()

define void @apart_noalias(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  store i32 0, ptr %n
  store i32 0, ptr %p
  ret void
}

define void @arguments(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  store i32 0, ptr %p
  store i32 0, ptr %q
  ret void
}

define void @apart_globals(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  store i32 0, ptr @small
  store i32 0, ptr @table
  ret void
}

define void @apart_too_small(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  store i32 0, ptr @small
  store i32 0, ptr %p
  ret void
}

define void @apart_constant(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %a = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %p
  store i32 0, ptr %a
  ret void
}

define void @overlapping(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %a = getelementptr i8, ptr %p, i64 3
  store i32 0, ptr %p
  store i32 0, ptr %a
  ret void
}

define void @apart_fields(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %a = getelementptr {i32, i32}, ptr %p, i32 %i, i32 0
  %b = getelementptr {i32, i32}, ptr %p, i32 %j, i32 1
  store i32 0, ptr %a
  store i32 0, ptr %b
  ret void
}

define void @two_indices(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %a = getelementptr i32, ptr %p, i32 %i
  %b = getelementptr i32, ptr %p, i32 %j
  store i32 0, ptr %a
  store i32 0, ptr %b
  ret void
}

define void @apart_next_index(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %k = add i32 %i, 1
  %x = zext i32 %i to i64
  %y = zext i32 %k to i64
  %a = getelementptr i32, ptr %p, i64 %x
  %b = getelementptr i32, ptr %p, i64 %y
  store i32 0, ptr %a
  store i32 0, ptr %b
  ret void
}

define void @apart_by_range(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %k = call i32 @lane()
  %a = getelementptr i32, ptr %p, i32 %k
  %b = getelementptr i32, ptr %p, i32 64
  store i32 0, ptr %a
  store i32 0, ptr %b
  ret void
}

define void @within_range(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %k = call i32 @lane()
  %a = getelementptr i32, ptr %p, i32 %k
  %b = getelementptr i32, ptr %p, i32 63
  store i32 0, ptr %a
  store i32 0, ptr %b
  ret void
}

define void @apart_odd_index(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %k = or i32 %i, 1
  %a = getelementptr inbounds i32, ptr %p, i32 %k
  store i32 0, ptr %p
  store i32 0, ptr %a
  ret void
}

define void @apart_select(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %a = select i1 %c, ptr %p, ptr %q
  store i32 0, ptr %n
  store i32 0, ptr %a
  ret void
}

define void @select(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %a = select i1 %c, ptr %p, ptr %n
  store i32 0, ptr %n
  store i32 0, ptr %a
  ret void
}

define void @apart_loaded(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %a = load ptr, ptr %p
  store i32 0, ptr %n
  store i32 0, ptr %a
  ret void
}

define void @escaped(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  call void @keep(ptr %n)
  %a = load ptr, ptr %p
  store i32 0, ptr %n
  store i32 0, ptr %a
  ret void
}

define void @apart_in_step(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %s = getelementptr i32, ptr %p, i32 1
  br label %loop
loop:
  %a = phi ptr [%p, %0], [%x, %loop]
  %b = phi ptr [%s, %0], [%y, %loop]
  %x = getelementptr i32, ptr %a, i32 1
  %y = getelementptr i32, ptr %b, i32 1
  br i1 %c, label %loop, label %end
end:
  store i32 0, ptr %a
  store i32 0, ptr %b
  ret void
}

define void @catching_up(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  %s = getelementptr i32, ptr %p, i32 1
  br label %loop
loop:
  %a = phi ptr [%p, %0], [%x, %loop]
  %b = phi ptr [%s, %0], [%y, %loop]
  %x = getelementptr i32, ptr %a, i32 2
  %y = getelementptr i32, ptr %b, i32 1
  br i1 %c, label %loop, label %end
end:
  store i32 0, ptr %a
  store i32 0, ptr %b
  ret void
}

define void @apart_counter(ptr %p, ptr %q, ptr noalias %n, i32 %i, i32 %j, i1 %c) {
  br label %loop
loop:
  %k = phi i32 [0, %0], [%l, %loop]
  %l = add nsw i32 %k, 1
  %a = getelementptr i32, ptr %p, i32 %k
  %b = getelementptr i32, ptr %p, i32 -1
  br i1 %c, label %loop, label %end
end:
  store i32 0, ptr %a
  store i32 0, ptr %b
  ret void
}

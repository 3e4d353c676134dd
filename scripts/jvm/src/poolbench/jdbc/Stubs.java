package poolbench.jdbc;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Completes an abstract class with methods that return zero or null. JDBC's interfaces have
 * hundreds, and a reflective proxy would add its own cost to each call that is measured.
 */
final class Stubs {
  private Stubs() {}

  /** The constructor of the completed class. The JIT inlines it from a static final field. */
  static MethodHandle complete(Class<?> base) {
    String parent = Type.getInternalName(base);
    ClassWriter stub = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    int access = Opcodes.ACC_PUBLIC | Opcodes.ACC_FINAL;
    stub.visit(Opcodes.V17, access, parent + "Stub", null, parent, null);
    MethodVisitor constructor = stub.visitMethod(Opcodes.ACC_PUBLIC, "<init>", "()V", null, null);
    constructor.visitVarInsn(Opcodes.ALOAD, 0);
    constructor.visitMethodInsn(Opcodes.INVOKESPECIAL, parent, "<init>", "()V", false);
    constructor.visitInsn(Opcodes.RETURN);
    constructor.visitMaxs(0, 0);
    for (Method method : base.getMethods()) {
      if (Modifier.isAbstract(method.getModifiers())) {
        String descriptor = Type.getMethodDescriptor(method);
        MethodVisitor body = stub.visitMethod(access, method.getName(), descriptor, null, null);
        returnZero(body, Type.getReturnType(method));
      }
    }
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      return lookup
          .findConstructor(
              lookup.defineClass(stub.toByteArray()), MethodType.methodType(void.class))
          .asType(MethodType.methodType(base));
    } catch (ReflectiveOperationException impossible) {
      throw new AssertionError(impossible);
    }
  }

  private static void returnZero(MethodVisitor body, Type type) {
    body.visitInsn(
        switch (type.getSort()) {
          case Type.VOID -> Opcodes.NOP;
          case Type.OBJECT, Type.ARRAY -> Opcodes.ACONST_NULL;
          case Type.LONG -> Opcodes.LCONST_0;
          case Type.FLOAT -> Opcodes.FCONST_0;
          case Type.DOUBLE -> Opcodes.DCONST_0;
          default -> Opcodes.ICONST_0;
        });
    body.visitInsn(type.getOpcode(Opcodes.IRETURN));
    body.visitMaxs(0, 0);
  }
}

package io.fluxstreams.record;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.ValueInstantiators;
import tools.jackson.databind.deser.std.StdValueInstantiator;
import tools.jackson.databind.introspect.AnnotatedConstructor;
import tools.jackson.databind.module.SimpleModule;

/**
 * Calls a record's constructor through a method handle that is adapted once. Jackson adapts its own for every value,
 * which is about a fifth of the cost of reading a small record.
 */
final class JsonRecords extends SimpleModule {
    private static final long serialVersionUID = 1L;

    JsonRecords() {
        super("flux-streams-records");
    }

    @Override
    public void setupModule(SetupContext context) {
        context.addValueInstantiators(new Modifier());
    }

    private static final class Modifier extends ValueInstantiators.Base {
        @Override
        public ValueInstantiator modifyValueInstantiator(
                DeserializationConfig config, BeanDescription.Supplier bean, ValueInstantiator standard) {
            if (!bean.getBeanClass().isRecord()
                    || standard.getClass() != StdValueInstantiator.class
                    || !(standard.getWithArgsCreator() instanceof AnnotatedConstructor creator)) {
                return standard;
            }
            try {
                return new Instantiator(
                        (StdValueInstantiator) standard,
                        MethodHandles.lookup().unreflectConstructor(creator.getAnnotated()));
            } catch (IllegalAccessException leftToJackson) {
                return standard;
            }
        }
    }

    private static final class Instantiator extends StdValueInstantiator {
        private final MethodHandle spread;

        Instantiator(StdValueInstantiator standard, MethodHandle constructor) {
            super(standard);
            int count = constructor.type().parameterCount();
            this.spread = constructor
                    .asFixedArity()
                    .asType(MethodType.genericMethodType(count))
                    .asSpreader(Object[].class, count);
        }

        @Override
        public Object createFromObjectWith(DeserializationContext context, Object[] arguments) {
            try {
                return (Object) spread.invokeExact(arguments);
            } catch (Error e) {
                throw e;
            } catch (Throwable e) {
                return context.handleInstantiationProblem(getValueClass(), arguments, rewrapCtorProblem(context, e));
            }
        }
    }
}

package io.fluxstreams.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Import;

/**
 * On a {@code @SpringBootTest}, runs the topology on a {@link io.fluxstreams.TestDriver} instead of Kafka, with the
 * application's settings. The driver is a bean. Tests that share a context share its topics and tables.
 *
 * <p>For other partition counts or another clock, declare a {@code TestDriver} bean instead.
 */
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Import(TestDriverConfiguration.class)
public @interface AutoConfigureTestDriver {}

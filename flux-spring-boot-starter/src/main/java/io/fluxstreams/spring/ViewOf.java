package io.fluxstreams.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.beans.factory.annotation.Qualifier;

/**
 * Names the table of an injected {@link io.fluxstreams.view.TableView}. The context does not start if the topology has
 * no such table. The types of the keys and values are not checked.
 *
 * <pre>{@code
 * CountController(@ViewOf("counts") TableView<String, Long> counts) { ... }
 * }</pre>
 */
@Documented
@Target({ElementType.PARAMETER, ElementType.FIELD})
@Retention(RetentionPolicy.RUNTIME)
@Qualifier(FluxStreamsAutoConfiguration.VIEW_BEAN)
public @interface ViewOf {
    /** The name of the table, or of a queryable store. */
    String value();
}

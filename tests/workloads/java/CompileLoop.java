import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Runs javac in memory: deep, varied stacks in every tier while the JIT warms up. */
public class CompileLoop {
    static class MemoryFile extends SimpleJavaFileObject {
        MemoryFile(String name, Kind kind) {
            super(URI.create("memory:///" + name), kind);
        }

        @Override
        public OutputStream openOutputStream() {
            return new ByteArrayOutputStream();
        }

        @Override
        public CharSequence getCharContent(boolean ignoresErrors) {
            StringBuilder source = new StringBuilder("class Generated {");
            for (int i = 0; i < 40; i++) {
                source.append("long count" + i + "(java.util.List<String> words) {")
                        .append("return words.stream().map(word -> word + " + i + ")")
                        .append(".filter(word -> !word.isEmpty()).count(); }");
            }
            return source.append('}');
        }
    }

    static class MemoryFiles extends ForwardingJavaFileManager<JavaFileManager> {
        MemoryFiles(JavaCompiler compiler) {
            super(compiler.getStandardFileManager(null, null, null));
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new MemoryFile(name, kind);
        }
    }

    public static void main(String[] arguments) throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        JavaFileManager files = new MemoryFiles(compiler);
        List<String> options = Collections.singletonList("-proc:none");
        List<JavaFileObject> sources =
                Collections.singletonList(new MemoryFile("Generated.java", JavaFileObject.Kind.SOURCE));
        Workload.run(arguments, () -> {
            if (!compiler.getTask(null, files, null, options, null, sources).call()) {
                throw new AssertionError("compilation failed");
            }
        });
    }
}

// scripts/lint runs ESLint from the repository's root, which these paths start from.
import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    rules: {
      curly: ['error', 'multi-line'],
      eqeqeq: 'error',
      'max-len': ['error', { code: 100 }],
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['formats/html/script/**'],
    languageOptions: { globals: globals.browser },
    rules: {
      // Names from a profile must stay text.
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property })),
      ],
      // The build joins the modules by dropping their imports, so none may be renamed.
      'no-restricted-syntax': [
        'error',
        'ImportDefaultSpecifier',
        'ImportNamespaceSpecifier',
        'ImportExpression',
      ],
    },
  },
  {
    // These also pass functions to the page.
    files: ['tests/**', 'scripts/**'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
